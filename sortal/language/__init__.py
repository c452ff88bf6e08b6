"""Text: its cleaning, its language, its sentences, and all that Sortal knows about English."""
