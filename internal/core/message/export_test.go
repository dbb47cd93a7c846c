package message

func (r *Relay) TurnsTaken() int { return len(r.turns) }
