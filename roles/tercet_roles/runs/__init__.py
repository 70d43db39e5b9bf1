"""Takes a draft to the sandbox, and judges it by the record of its exact bytes."""
