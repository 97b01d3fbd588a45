! run: 2
! The module mpi: strings, attributes, callbacks and pointers.
module callbacks
    use mpi
    implicit none
    integer :: last_error = 0, last_comm = 0
    integer(MPI_ADDRESS_KIND) :: deleted = 0
contains
    subroutine note_error(comm, code)
        integer :: comm, code
        last_comm = comm
        last_error = code
    end subroutine

    subroutine note_deletion(comm, key, value, extra, e)
        integer :: comm, key, e
        integer(MPI_ADDRESS_KIND) :: value, extra
        if (comm /= key) deleted = deleted + value + extra
        e = MPI_SUCCESS
    end subroutine

    subroutine query(state, status, e)
        integer(MPI_ADDRESS_KIND) :: state
        integer :: status(MPI_STATUS_SIZE), e
        call MPI_Status_set_elements(status, MPI_INTEGER, int(state), e)
        call MPI_Status_set_cancelled(status, .false., e)
    end subroutine

    subroutine release(state, e)
        integer(MPI_ADDRESS_KIND) :: state
        integer :: e
        state = 0
        e = MPI_SUCCESS
    end subroutine

    subroutine cancel(state, is_complete, e)
        integer(MPI_ADDRESS_KIND) :: state
        logical :: is_complete
        integer :: e
        if (.not. is_complete) state = state + 1
        e = MPI_SUCCESS
    end subroutine
end module

program with_module
    use callbacks
    implicit none
    integer :: e, provided

    call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, e)
    call strings()
    call attributes()
    call errors()
    call generalized()
    call addresses()
    call type_arrays()
    call MPI_Finalize(e)
contains
    subroutine strings()
        character(len=MPI_MAX_OBJECT_NAME) :: name
        character(len=8) :: value
        integer :: info, length
        logical :: flag
        call MPI_Comm_set_name(MPI_COMM_SELF, '  mine   ', e)
        call MPI_Comm_get_name(MPI_COMM_SELF, name, length, e)
        call check(name == '  mine' .and. length == 6, 'a name keeps its leading blanks')

        call MPI_Info_create(info, e)
        call MPI_Info_set(info, ' key ', '  a value ', e)
        value = 'as it was'
        call MPI_Info_get(info, 'other', 8, value, flag, e)
        call check(.not. flag .and. value == 'as it wa', 'a key that is not there')
        length = 0
        call MPI_Info_get_string(info, 'key', length, value, flag, e)
        call check(flag .and. length == 7 .and. value == 'as it wa', 'asking for the length')
        length = 3
        call MPI_Info_get_string(info, 'key', length, value, flag, e)
        call check(length == 7 .and. value == 'a v', 'a value that is cut short')
        call MPI_Info_free(info, e)
    end subroutine

    subroutine attributes()
        integer(MPI_ADDRESS_KIND), parameter :: wide = 2_MPI_ADDRESS_KIND**40
        integer(MPI_ADDRESS_KIND) :: value
        integer :: key, first, second
        logical :: flag
        call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_deletion, key, 1_MPI_ADDRESS_KIND, e)
        call MPI_Comm_dup(MPI_COMM_WORLD, first, e)
        call MPI_Comm_set_attr(first, key, wide, e)
        call MPI_Comm_dup(first, second, e)
        call MPI_Comm_get_attr(second, key, value, flag, e)
        call check(flag .and. value == wide, 'a wide attribute')
        call MPI_Comm_free(first, e)
        call MPI_Comm_free(second, e)
        call check(deleted == 2 * (wide + 1), 'the delete callback')
        call MPI_Comm_free_keyval(key, e)
    end subroutine

    subroutine errors()
        integer :: comm, handler, class, code
        call MPI_Comm_dup(MPI_COMM_WORLD, comm, e)
        call MPI_Comm_create_errhandler(note_error, handler, e)
        call MPI_Comm_set_errhandler(comm, handler, e)
        call MPI_Send(buf=e, count=1, datatype=MPI_INTEGER, dest=99, tag=0, comm=comm, ierror=code)
        call MPI_Error_class(last_error, class, e)
        call check(last_comm == comm .and. class == MPI_ERR_RANK .and. code == last_error, 'an error handler')
        call MPI_Errhandler_free(handler, e)
        call MPI_Comm_free(comm, e)
    end subroutine

    subroutine generalized()
        integer(MPI_ADDRESS_KIND), volatile :: state
        integer :: request, status(MPI_STATUS_SIZE), count
        state = 4
        call MPI_Grequest_start(query, release, cancel, state, request, e)
        call MPI_Cancel(request, e)
        call MPI_Grequest_complete(request, e)
        call MPI_Wait(request, status, e)
        call MPI_Get_count(status, MPI_INTEGER, count, e)
        call check(count == 5 .and. state == 0, 'a generalized request')
    end subroutine

    subroutine addresses()
        use, intrinsic :: iso_c_binding
        type(c_ptr) :: memory
        integer, pointer :: numbers(:)
        integer(MPI_ADDRESS_KIND) :: place(1)
        integer :: absolute, bytes
        call MPI_Alloc_mem(40_MPI_ADDRESS_KIND, MPI_INFO_NULL, memory, e)
        call c_f_pointer(memory, numbers, [10])
        numbers = 0
        call MPI_Get_address(numbers(1), place(1), e)
        place(1) = MPI_Aint_add(place(1), 8_MPI_ADDRESS_KIND)
        call MPI_Type_create_struct(1, [1], place, [MPI_INTEGER], absolute, e)
        call MPI_Type_commit(absolute, e)
        call PMPI_Sendrecv(9, 1, MPI_INTEGER, 0, 0, MPI_BOTTOM, 1, absolute, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE, e)
        call check(numbers(3) == 9, 'MPI_BOTTOM')
        call MPI_Type_free(absolute, e)
        call MPI_Free_mem(numbers(1), e)
        call MPI_Sizeof([(1d0, 1d0)], bytes, e)
        call check(bytes == 16, 'MPI_Sizeof')
    end subroutine

    subroutine type_arrays()
        integer, volatile :: got(2)
        integer :: rank, request, unused(1)
        call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
        got = [10 * rank, 10 * rank + 1]
        unused = 0
        call MPI_Ialltoallw(MPI_IN_PLACE, unused, unused, unused, got, [1, 1], [0, 4], [MPI_INTEGER, MPI_INTEGER], &
            MPI_COMM_WORLD, request, e)
        call MPI_Wait(request, MPI_STATUS_IGNORE, e)
        call check(all(got == [rank, 10 + rank]), 'an array of types')
    end subroutine
end program

include 'check.inc'
