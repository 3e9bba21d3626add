"""The REST API: thin doors onto the services, for programs."""

PREFIX = "/api/v1/"
