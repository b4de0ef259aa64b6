"""One reader a corpus, each yielding Dialogues, and the project's labels."""
