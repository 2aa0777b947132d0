package reservations

import (
	"context"

	"entgo.io/ent/dialect/sql"

	"github.com/larder/larder/ent"
	"github.com/larder/larder/ent/reservation"
	"github.com/larder/larder/internal/caller"
	"github.com/larder/larder/internal/database"
	"github.com/larder/larder/internal/groups"
	"github.com/larder/larder/internal/ids"
	"github.com/larder/larder/internal/lists"
)

const changeLog lists.Name = "changed-reservations"

// Page is some reservations, read straight from the database. The cache may
// not have heard of their last change yet, so their groups are read likewise.
type Page struct {
	Items []*Reservation
	// Groups has each item's group, or nil. None is older than its item.
	Groups []*groups.Group
	// Cursors has one for each item.
	Cursors              []string
	HasNext, HasPrevious bool
	// End is where to go on from, or nil.
	End *string
}

// OfBuyer returns a page of an account's reservations, newest first.
func (r *Reservations) OfBuyer(ctx context.Context, buyerID int64, first int, cursor *string) (*Page, error) {
	request, err := lists.Name("reservations-of-"+ids.Viewer.Format(buyerID)).After(first, cursor)
	if err != nil {
		return nil, err
	}
	query := r.shop.DB.Read.Reservation.Query().Where(reservation.BuyerID(buyerID)).
		Order(reservation.ByCreatedAt(sql.OrderDesc()), reservation.ByID(sql.OrderDesc()))
	if _, after := request.Bounds(); after != nil {
		query.Where(reservation.Or(reservation.CreatedAtLT(after.At), reservation.And(reservation.CreatedAt(after.At), reservation.IDLT(after.ID))))
	}
	page, err := r.page(ctx, request, query, func(row *ent.Reservation) lists.Item { return lists.Item{At: row.CreatedAt, ID: row.ID} })
	if err != nil {
		return nil, err
	}
	return page, r.BringUpToDate(ctx, page.Items, page.Groups)
}

// Changed lets an admin page through reservations in the order of their last
// change. Changes are numbered under the ledger's lock, so none can commit behind
// a cursor. Even an empty page has an end to poll from.
func (r *Reservations) Changed(ctx context.Context, first int, cursor *string) (*Page, error) {
	if _, err := caller.Admin(ctx); err != nil {
		return nil, err
	}
	request, err := changeLog.After(first, cursor)
	if err != nil {
		return nil, err
	}
	var from lists.Item
	if _, after := request.Bounds(); after != nil {
		from = *after
	}
	lastSeen, err := r.findLastSeenChange(ctx, from)
	if err != nil {
		return nil, err
	}
	query := r.shop.DB.Read.Reservation.Query().Where(reservation.LastChangeGT(lastSeen)).Order(reservation.ByLastChange())
	page, err := r.page(ctx, request, query, func(row *ent.Reservation) lists.Item { return lists.Item{At: row.UpdatedAt, ID: row.LastChange} })
	if err == nil && page.End == nil {
		page.End = new(changeLog.Cursor(from))
	}
	return page, err
}

// findLastSeenChange returns the number to resume after. A database that was restored without its history issues
// numbers again, but at later times, so a change counts as seen only if both its number and its time are within the cursor's.
func (r *Reservations) findLastSeenChange(ctx context.Context, cursor lists.Item) (number int64, err error) {
	if cursor.At == 0 {
		return cursor.ID, nil
	}
	err = r.shop.Cache.Load(ctx, func(ctx context.Context) error {
		row, err := r.shop.DB.Read.Reservation.Query().Where(reservation.LastChangeLTE(cursor.ID), reservation.UpdatedAtLTE(cursor.At)).
			Order(reservation.ByLastChange(sql.OrderDesc())).Select(reservation.FieldLastChange).First(ctx)
		if err == nil {
			number = row.LastChange
		}
		return ent.MaskNotFound(err)
	})
	return number, err
}

func (r *Reservations) page(ctx context.Context, request lists.Request, query *ent.ReservationQuery, position func(*ent.Reservation) lists.Item) (*Page, error) {
	size, after := request.Bounds()
	var rows []*ent.Reservation
	var items map[int64]*Reservation
	var theirGroups map[int64]*groups.Group
	err := r.shop.Cache.Load(ctx, func(ctx context.Context) (err error) {
		// The lines are read apart, since MySQL fails to sort a large JSON column.
		rows, err = query.Limit(size+1).Select(reservation.FieldGroupID, reservation.FieldCreatedAt, reservation.FieldUpdatedAt, reservation.FieldLastChange).All(ctx)
		if err != nil {
			return err
		}
		var reservationIDs, groupIDs []int64
		for _, row := range rows {
			reservationIDs, groupIDs = append(reservationIDs, row.ID), append(groupIDs, row.GroupID)
		}
		if items, err = database.ReadAll(reservationIDs, func(ids []int64) (map[int64]*Reservation, error) { return r.load(ctx, ids) }); err != nil {
			return err
		}
		theirGroups, err = database.ReadAll(groupIDs, func(ids []int64) (map[int64]*groups.Group, error) { return groups.Read(ctx, r.shop.DB.Read, ids) })
		return err
	})
	if err != nil {
		return nil, err
	}
	page := &Page{HasNext: len(rows) > size, HasPrevious: after != nil}
	for _, row := range rows[:min(len(rows), size)] {
		if item := items[row.ID]; item != nil {
			page.End = new(request.List.Cursor(position(row)))
			page.Items, page.Cursors = append(page.Items, item), append(page.Cursors, *page.End)
			page.Groups = append(page.Groups, theirGroups[row.GroupID])
		}
	}
	return page, r.BringGroupsUpToDate(ctx, page.Groups)
}
