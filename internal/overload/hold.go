package overload

// Hold is what one request has taken of a budget. It grows as the request's memory does.
type Hold struct {
	budget         *Budget
	account, taken int64
}

// Hold returns a hold that has taken nothing yet.
func (b *Budget) Hold(account int64) Hold { return Hold{budget: b, account: account} }

// Cover makes the hold at least size, or refuses at once.
func (h *Hold) Cover(size int64) error {
	if size <= h.taken {
		return nil
	}
	err := h.budget.grow(h.account, h.taken, size-h.taken)
	if err == nil {
		h.taken = size
	}
	return err
}

// Release gives back all that the hold took.
func (h *Hold) Release() {
	if h.taken > 0 {
		h.budget.Give(h.account, h.taken)
		h.taken = 0
	}
}
