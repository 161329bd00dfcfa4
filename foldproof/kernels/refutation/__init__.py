"""Evidence that a function is no kernel.

Floats look for it: `point_search` on the sets of `shapes`, and `fourier` among frequencies. Only
what ball arithmetic confirms, in `witness` or `fourier`, is `refuted`.
"""
