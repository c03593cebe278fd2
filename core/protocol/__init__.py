"""What the add-on and the server agree on. Imports only the standard library, numpy, requests and platformdirs."""
