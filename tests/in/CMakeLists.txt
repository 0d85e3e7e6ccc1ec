# Tests of proto/in.
