"""The network: a sum of radial kernels, each a fold tree and a profile, and its fast loops."""
