package loaders

import (
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/reservations"
)

// orders is the loaders of reservations and group buying, which most operations never need.
type orders struct {
	reservations Loader[int64, reservations.Reservation]
	offers       Loader[int64, groups.Offer]
	schedules    Loader[int64, groups.Schedule]
	groups       Loader[int64, groups.Group]
	joinable     Loader[int64, []int64]
	// listed is the groups that came with pages of reservations. The cache's may be older.
	listed map[int64]*groups.Group

	metReservations crowd[reservations.Reservation]
	metOffers       crowd[groups.Offer]
	metGroups       crowd[groups.Group]
}

func (l *Loaders) ordering() *orders {
	if s, r := l.shop, l.recorder; l.orders == nil {
		l.orders = &orders{
			reservations: newLoader(s.Reservations.ByID, r), offers: newLoader(s.Groups.Offers, r), schedules: newLoader(s.Groups.Schedules, r),
			groups: newLoader(s.Groups.ByID, r), joinable: newLoader(s.Groups.Joinable, r), listed: map[int64]*groups.Group{},
		}
	}
	return l.orders
}
