"""What all REST API operations share: authentication, errors, pagination and value types."""

PREFIX = "/api/v1/"
