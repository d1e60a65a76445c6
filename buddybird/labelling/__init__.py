"""What people say about a judged clip: staff's labels, and owners' answers, feedback and favourites."""
