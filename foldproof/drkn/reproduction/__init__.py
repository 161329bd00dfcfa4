"""The paper's Table 1 and Figure 5, run again on its data."""
