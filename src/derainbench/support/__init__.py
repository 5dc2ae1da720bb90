"""What any part may need: errors, files, schemas, digests, locations and the machine."""
