      subroutine check(holds, what)
          logical, intent(in) :: holds
          character(len=*), intent(in) :: what
          if (.not. holds) then
              write (0, *) 'failed: ', what
              error stop 1
          end if
      end subroutine
