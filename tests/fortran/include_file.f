! run: 3
!     mpif.h, in fixed form, with the calls that old programs make.
      program old
      implicit none
      include 'mpif.h'
      integer e, rank, ranks, total, i, key, copy, value, pair, extent
      integer status(MPI_STATUS_SIZE), requests(100), got(100), which
      integer lengths(2), places(2), types(2), op
      double precision x
      logical flag
      external negate, add_squares

      call MPI_INIT(e)
      call MPI_COMM_RANK(MPI_COMM_WORLD, rank, e)
      call MPI_COMM_SIZE(MPI_COMM_WORLD, ranks, e)
      x = MPI_WTIME()
      call check(MPI_WTIME() .ge. x .and. MPI_WTICK() .gt. 0, 'clock')

      total = rank + 1
      call MPI_ALLREDUCE(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM,
     &    MPI_COMM_WORLD, e)
      call check(total .eq. ranks * (ranks + 1) / 2, 'in place')
      x = rank + 0.5d0
      call MPI_BCAST(x, 1, MPI_DOUBLE_PRECISION, 1, MPI_COMM_WORLD, e)
      call check(nint(2 * x) .eq. 3, 'a buffer of another type')

      do i = 1, 100
          call MPI_IRECV(got(i), 1, MPI_INTEGER, 0, i, MPI_COMM_SELF,
     &        requests(i), e)
      end do
      call MPI_SEND(7, 1, MPI_INTEGER, 0, 70, MPI_COMM_SELF, e)
      call MPI_WAITANY(100, requests, which, status, e)
      call check(which .eq. 70 .and. status(MPI_TAG) .eq. 70, 'index')
      call check(requests(70) .eq. MPI_REQUEST_NULL, 'null request')
      do i = 1, 100
          if (i .ne. 70) call MPI_SEND(i, 1, MPI_INTEGER, 0, i,
     &        MPI_COMM_SELF, e)
      end do
      call MPI_WAITALL(100, requests, MPI_STATUSES_IGNORE, e)
      call check(sum(got) .eq. 5050 - 63, 'many requests')
      call check(all(MPI_STATUSES_IGNORE .eq. 0), 'ignored statuses')
      call MPI_WAITANY(100, requests, which, MPI_STATUS_IGNORE, e)
      call check(which .eq. MPI_UNDEFINED, 'no index')

      call MPI_ATTR_GET(MPI_COMM_WORLD, MPI_TAG_UB, value, flag, e)
      call check(flag .and. value .ge. 32767, 'predefined attribute')
      call MPI_KEYVAL_CREATE(negate, MPI_NULL_DELETE_FN, key, 5, e)
      call MPI_ATTR_PUT(MPI_COMM_WORLD, key, 8, e)
      call MPI_COMM_DUP(MPI_COMM_WORLD, copy, e)
      call MPI_ATTR_GET(copy, key, value, flag, e)
      call check(flag .and. value .eq. -40, 'copied attribute')
      call MPI_COMM_FREE(copy, e)
      call check(copy .eq. MPI_COMM_NULL, 'freed handle')
      call MPI_ATTR_DELETE(MPI_COMM_WORLD, key, e)
      call MPI_KEYVAL_FREE(key, e)

      lengths = 1
      places = (/ 0, 8 /)
      types = MPI_INTEGER
      call MPI_TYPE_STRUCT(2, lengths, places, types, pair, e)
      call MPI_TYPE_EXTENT(pair, extent, e)
      call check(extent .eq. 12, 'displacements as default integers')
      call MPI_TYPE_FREE(pair, e)

      call MPI_OP_CREATE(add_squares, .true., op, e)
      total = 1
      call MPI_REDUCE_LOCAL(3, total, 1, MPI_INTEGER, op, e)
      call check(total .eq. 10, 'a reduction in Fortran')
      call MPI_OP_FREE(op, e)
      call MPI_FINALIZE(e)
      end

      subroutine negate(comm, key, factor, old, new, keeps, e)
      integer comm, key, factor, old, new, e
      logical keeps
      new = -factor * old
      keeps = comm .ne. key
      e = 0
      end

      subroutine add_squares(in, inout, n, type)
      include 'mpif.h'
      integer n, in(n), inout(n), type
      if (type .eq. MPI_INTEGER) inout = inout + in**2
      end

      include 'check.inc'
