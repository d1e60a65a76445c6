"""What people say about a judged clip: staff's labels and owners' feedback."""
