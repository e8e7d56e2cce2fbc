"""JavaCPP's pointers, overloads and standard containers. Nothing here knows a Tensor."""
