package reservations

// QueuedStepCount returns the number of steps that are waiting for a transaction.
func (r *Reservations) QueuedStepCount() int { return r.steps.Len() }
