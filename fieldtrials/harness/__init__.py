"""What the applications share: steps, servers, the HTTP client and the case writer."""
