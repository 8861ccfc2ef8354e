"""Of PyBoy's plugins, Framestep has only the generic game wrapper."""
