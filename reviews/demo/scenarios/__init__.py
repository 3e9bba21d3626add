"""Events at the sample company. A scenario is a generator that yields the waits between its steps."""
