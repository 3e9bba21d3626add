"""What happens at the sample company. A story acts, yields how long it waits, and acts again."""
