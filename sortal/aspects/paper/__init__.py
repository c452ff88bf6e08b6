"""The method of Xian, Qin and Xiang, "Auto-verbalizer filtering for prompt-based aspect category detection"."""
