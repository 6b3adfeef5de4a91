"""What `import hsapy` gives. It drives the same library as a C program does."""
