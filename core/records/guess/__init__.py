"""Tables with no profile to a Proposal of one."""
