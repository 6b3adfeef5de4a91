"""The native core: what runs inside the client. The build compiles these modules to C; Python never imports them."""
