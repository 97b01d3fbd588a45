! run: 2
! Array sections as buffers. Fortran's own assignment is the oracle.
program sections
    use mpi_f08
    implicit none
    integer, asynchronous :: cube(6, 5, 4), got(6, 5, 4)
    integer :: expected(6, 5, 4), rank, peer, i
    type(MPI_Request) :: request

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    peer = 1 - rank
    cube = reshape([(i, i = 1, 120)], shape(cube))
    call every_count()
    call parts_of_elements()
    call types_that_span_elements()
    call collectives()
    call windows()
    call refusals()
    call MPI_Finalize()
contains
    subroutine every_count()
        integer :: count, line(24), wanted(24)
        type(MPI_Status) :: status
        line = reshape(cube(6:1:-2, 2:5, 1:4:2), [24])
        do count = 0, 24
            got = 0
            call MPI_Irecv(got(2:5, 1:5:2, 4:3:-1), count, MPI_INTEGER, peer, 0, MPI_COMM_WORLD, request)
            call MPI_Send(cube(6:1:-2, 2:5, 1:4:2), count, MPI_INTEGER, peer, 0, MPI_COMM_WORLD)
            call MPI_Wait(request, status)
            call MPI_Get_count(status, MPI_INTEGER, i)
            wanted = 0
            wanted(:count) = line(:count)
            expected = 0
            expected(2:5, 1:5:2, 4:3:-1) = reshape(wanted, [4, 3, 2])
            call check(all(got == expected) .and. i == count, 'a section, to each count')
        end do
    end subroutine

    subroutine parts_of_elements()
        character(len=3) :: words(4)
        words = '...'
        call MPI_Sendrecv('abcde', 5, MPI_CHARACTER, 0, 0, words(1:4:2), 5, MPI_CHARACTER, 0, 0, MPI_COMM_SELF, &
            MPI_STATUS_IGNORE)
        call check(all(words == ['abc', '...', 'de.', '...']), 'a count that ends inside an element')
    end subroutine

    subroutine types_that_span_elements()
        type(MPI_Datatype) :: ends
        call MPI_Type_vector(2, 1, 3, MPI_INTEGER, ends)
        call MPI_Type_commit(ends)
        got = 0
        call MPI_Recv_init(got(1, 1, :), 1, ends, peer, 0, MPI_COMM_WORLD, request)
        do i = 1, 2
            got(1, 1, 2) = -i
            call MPI_Start(request)
            call MPI_Send([i, 2 * i], 2, MPI_INTEGER, peer, 0, MPI_COMM_WORLD)
            call MPI_Wait(request, MPI_STATUS_IGNORE)
            call check(all(got(1, 1, :) == [i, -i, 0, 2 * i]), 'a derived type over a section')
        end do
        call MPI_Request_free(request)
        call MPI_Type_free(ends)
    end subroutine

    subroutine collectives()
        got = 0
        expected = 0
        expected(1:6:2, 3, :) = 2 * cube(2:4, 1, :)
        call MPI_Iallreduce(cube(2:4, 1, :), got(1:6:2, 3, :), 12, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request)
        call MPI_Wait(request, MPI_STATUS_IGNORE)
        call check(all(got == expected), 'a reduction between unlike sections')

        call MPI_Allgather([rank, 7], 2, MPI_INTEGER, got(6, 5, :), 2, MPI_INTEGER, MPI_COMM_WORLD)
        call check(all(got(6, 5, :) == [0, 7, 1, 7]), 'gathering into a section')
    end subroutine

    subroutine windows()
        type(MPI_Win) :: win
        call MPI_Win_create(cube, 480_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, win)
        got = 0
        call MPI_Win_fence(0, win)
        call MPI_Get(got(3, :, 2), 5, MPI_INTEGER, peer, 10_MPI_ADDRESS_KIND, 5, MPI_INTEGER, win)
        call MPI_Win_fence(0, win)
        call check(all(got(3, :, 2) == [11, 12, 13, 14, 15]) .and. sum(got) == 65, 'getting into a section')
        call MPI_Win_free(win)
    end subroutine

    subroutine refusals()
        integer :: e
        call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN)
        call MPI_Send(cube(1, 1, :), 5, MPI_INTEGER, 0, 0, MPI_COMM_SELF, e)
        call check(e == MPI_ERR_COUNT, 'a count beyond the section')
        call MPI_Buffer_attach(cube(1, :, :), 80, e)
        call check(e == MPI_ERR_BUFFER, 'a section where memory is needed')
    end subroutine
end program

include 'check.inc'
