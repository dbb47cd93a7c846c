package peer

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestTheSlowestCallGivesWayAndALargeOneIsNotSlow(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSlots(3, time.Second)
		large, first := s.take(t.Context())
		first.expect(100 << 20)
		time.Sleep(time.Second)
		slow, _ := s.take(t.Context())
		time.Sleep(time.Second)
		fresh, _ := s.take(t.Context())
		if free, slow := s.room(); free != 0 || slow != 2 {
			t.Fatalf("%d are free and %d slow", free, slow)
		}
		s.take(t.Context())
		if large.Err() != nil || slow.Err() == nil || fresh.Err() != nil {
			t.Fatalf("the large one: %v, the slow one: %v, the fresh one: %v", large.Err(), slow.Err(), fresh.Err())
		}
	})
}
