"""Throwaway installations on this machine, and the faults that they must survive."""
