package message

// admitAll is for a database whose disk this node cannot see.
func admitAll(int64) (func(), error) { return func() {}, nil }

// storedSize is about how much the draft adds to the database.
func (d *Draft) storedSize() int64 {
	const rowsAndIndexes = 8 << 10
	size := rowsAndIndexes + len(d.Body)
	for _, upload := range d.Uploads {
		size += len(upload.Data)
	}
	return int64(size)
}
