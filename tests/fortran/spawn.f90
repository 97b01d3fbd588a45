! run: 2
! Commands and their arguments, as arrays of padded strings. Each child reports the arguments that it got.
program spawn
    use mpi_f08
    implicit none
    type(MPI_Comm) :: others
    character(len=1000) :: commands(2)
    character(len=12) :: arguments(2, 3), got(2), word
    integer :: i

    call MPI_Init()
    call MPI_Comm_get_parent(others)
    if (others /= MPI_COMM_NULL) then
        got = ''
        do i = 1, command_argument_count()
            call get_command_argument(i, word)
            got(1) = trim(got(1)) // '/' // word
        end do
        call MPI_Allgather(got, 12, MPI_CHARACTER, word, 0, MPI_CHARACTER, others)
    else
        call get_command_argument(0, commands(1))
        commands(2) = commands(1)
        arguments(1, :) = [' a b', 'c   ', '    ']
        arguments(2, :) = ['d', ' ', 'x']
        call MPI_Comm_spawn_multiple(2, commands, arguments, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, &
            MPI_COMM_WORLD, others, MPI_ERRCODES_IGNORE)
        call MPI_Allgather(word, 0, MPI_CHARACTER, got, 12, MPI_CHARACTER, others)
        call check(got(1) == '/a b/c' .and. got(2) == '/d', 'the arguments')
    end if
    call MPI_Comm_disconnect(others)
    call MPI_Finalize()
end program

include 'check.inc'
