"""What the methods share: a network as a graph, as its creases, and as its linear pieces."""
