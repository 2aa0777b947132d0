package resolvers

import (
	"context"

	"github.com/larder/larder/cache"
	"github.com/larder/larder/graph/loaders"
	"github.com/larder/larder/graph/model"
	"github.com/larder/larder/internal/accounts"
	"github.com/larder/larder/internal/shares"
)

type share struct{}

func (query) Share(ctx context.Context, code string) (*shares.Share, error) {
	return loaders.From(ctx).Shares.Load(ctx, shares.Code(code), cache.Asked)
}

func (share) SharedBy(ctx context.Context, s *shares.Share) (*accounts.Author, error) {
	return loaders.From(ctx).Authors.Load(ctx, s.AccountID, cache.Referenced)
}

func (share) Target(ctx context.Context, s *shares.Share) (model.ShareTarget, error) {
	return query{}.Node(ctx, s.TargetID)
}

func (m mutation) CreateShare(ctx context.Context, targetID string) (*model.Payload, error) {
	code, err := m.shop.Shares.Create(ctx, targetID)
	return outcome(model.Payload{ShareCode: code}, err)
}

func (payload) Share(ctx context.Context, p *model.Payload) (*shares.Share, error) {
	return loaders.From(ctx).Shares.Load(ctx, p.ShareCode, cache.Referenced)
}
