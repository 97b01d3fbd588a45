"""Generates the Fortran interfaces. The modules only declare: every procedure is a C function."""
