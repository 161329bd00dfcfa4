"""The methods that list the linear pieces of a network, and bound the error on each."""
