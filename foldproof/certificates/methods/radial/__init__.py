"""The methods `tree` and `sum`, which bound the error against f(‖x‖) in any dimension."""
