// MPICH's C++ bindings, whose callbacks pass through its extensions.
#include <cstdio>
#include <mpi.h>

static int errors, deletions;

static void add(const void *in, void *inout, int count, const MPI::Datatype &type)
{
    for (int i = 0; i < count && type == MPI::INT; i++)
        static_cast<int *>(inout)[i] += static_cast<const int *>(in)[i];
}

static void note_error(MPI::Comm &comm, int *code, ...)
{
    errors += comm.Get_size() == 2 && *code == MPI_ERR_OTHER;
}

static int note_deletion(MPI::Comm &, int, void *value, void *extra)
{
    deletions += value == &errors && extra == &deletions;
    return MPI_SUCCESS;
}

int main()
{
    MPI::Init();
    MPI::Intracomm comm = MPI::COMM_WORLD.Dup();
    MPI::Op op;
    op.Init(add, true);
    int one = 1, sum = 0;
    comm.Allreduce(&one, &sum, 1, MPI::INT, op);
    op.Free();

    MPI::Errhandler handler = MPI::Comm::Create_errhandler(note_error);
    comm.Set_errhandler(handler);
    comm.Call_errhandler(MPI_ERR_OTHER);
    handler.Free();

    comm.Set_attr(MPI::Comm::Create_keyval(MPI::Comm::DUP_FN, note_deletion, &deletions), &errors);
    comm.Dup().Free();
    comm.Free();
    std::printf("%d %d %d\n", sum, errors, deletions);
    MPI::Finalize();
}
