project('consumer', 'c', 'cpp', 'fortran')

foreach language, suffix : {'c': 'c', 'cpp': 'cc', 'fortran': 'f90'}
  # Meson would otherwise prefer the pkg-config files of an Open MPI on the same machine.
  mpi = dependency('mpi', language: language, method: 'config-tool')
  program = executable('hello-' + suffix, 'hello.' + suffix, dependencies: mpi)
  test(suffix, find_program('mpiexec'), args: ['-n', '2', program])
endforeach
