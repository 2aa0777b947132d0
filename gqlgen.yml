# Run through `go generate ./graph`, which also makes execution sequential.
schema: [schema.graphqls]
exec:
  filename: graph/exec/generated.go
  package: exec
skip_mod_tidy: true
skip_validation: true
omit_complexity: true
omit_root_models: true
omit_gqlgen_version_in_file_notice: true

# Types bind to the topics' own, so there are no generated models to copy into.
models:
  Int: { model: github.com/larder/larder/graph/model.Int }
  Time: { model: github.com/larder/larder/graph/model.Time }
  Decimal: { model: github.com/larder/larder/graph/model.Decimal }
  Node: { model: github.com/larder/larder/graph/model.Node }
  PageInfo: { model: github.com/larder/larder/graph/model.PageInfo }
  Money: { model: github.com/larder/larder/internal/money.Money }
  UserError: { model: github.com/larder/larder/internal/fault.Refusal }
  UserErrorCode: { model: github.com/larder/larder/internal/fault.Reason }

  DonePayload: &payload { model: github.com/larder/larder/graph/model.Payload }
  DeletePayload: *payload
  SessionPayload: *payload
  AuthorPayload: *payload
  CookbookPayload: *payload
  SkuPayload: *payload
  StockPayload: *payload
  CartPayload: *payload
  ReservationPayload: *payload
  GroupBuyPayload: *payload
  GroupPayload: *payload
  SharePayload: *payload

  Author:
    model: github.com/larder/larder/internal/accounts.Author
    fields: &node { id: { fieldName: NodeID } }
  Viewer: { model: github.com/larder/larder/graph/model.Viewer }
  RegisterInput: { model: github.com/larder/larder/internal/accounts.Registration }
  SignInInput: { model: github.com/larder/larder/internal/accounts.Credentials }
  ChangePasswordInput: { model: github.com/larder/larder/internal/accounts.PasswordChange }
  UpdateProfileInput: { model: github.com/larder/larder/internal/accounts.Profile }

  Cookbook:
    model: github.com/larder/larder/internal/cookbooks.Cookbook
    fields: { id: { fieldName: NodeID }, pinnedSkuIds: { resolver: true } }
  Food: &food { model: github.com/larder/larder/ent/column.Food }
  FoodInput: *food
  Step: &step { model: github.com/larder/larder/ent/column.Step }
  StepInput: *step
  Category: { model: github.com/larder/larder/internal/lists.Category }
  FeedOrder: { model: github.com/larder/larder/graph/model.FeedOrder }
  CookbookConnection: &page { model: github.com/larder/larder/graph/model.Page }
  CookbookPage: *page
  CookbookEdge: { model: github.com/larder/larder/graph/model.CookbookEdge }
  CreateCookbookInput: { model: github.com/larder/larder/internal/cookbooks.Draft }
  UpdateCookbookInput: { model: github.com/larder/larder/internal/cookbooks.Edit }
  SetRecommendationsInput: { model: github.com/larder/larder/internal/feeds.Recommendations }

  Sku:
    model: github.com/larder/larder/internal/catalog.Sku
    fields: { id: { fieldName: NodeID }, price: { resolver: true } }
  Promotion: &promotion { model: github.com/larder/larder/internal/catalog.Promotion }
  PromotionInput: *promotion
  SkuConnection: *page
  SkuEdge: { model: github.com/larder/larder/graph/model.SkuEdge }
  SaveSkuInput: { model: github.com/larder/larder/internal/catalog.Edit }
  Stock:
    model: github.com/larder/larder/internal/stock.Level
    fields: { id: { fieldName: NodeID }, reserved: { resolver: true }, sold: { resolver: true } }
  AdjustStockInput: { model: github.com/larder/larder/internal/stock.Adjustment }

  Cart:
    model: github.com/larder/larder/internal/cart.Cart
    fields: *node
  CartLine: { model: github.com/larder/larder/internal/cart.Line }
  CartLineStatus: { model: github.com/larder/larder/internal/cart.Status }
  LineInput: { model: github.com/larder/larder/internal/cart.NewLine }
  AddToCartInput: { model: github.com/larder/larder/internal/cart.Addition }
  UpdateCartLineInput: { model: github.com/larder/larder/internal/cart.LineUpdate }

  Reservation:
    model: github.com/larder/larder/internal/reservations.Reservation
    fields: *node
  ReservationLine:
    model: github.com/larder/larder/ent/column.ReservationLine
    fields: { unitPrice: { resolver: true }, subtotal: { resolver: true } }
  ReservationStatus: { model: github.com/larder/larder/internal/reservations.Status }
  ReservationConnection:
    model: github.com/larder/larder/internal/reservations.Page
    fields: { nodes: { fieldName: Items } }
  ReservationEdge: { model: github.com/larder/larder/graph/model.ReservationEdge }
  ReserveStockInput: { model: github.com/larder/larder/internal/reservations.Purchase }
  ReserveCartInput: { model: github.com/larder/larder/internal/reservations.Checkout }

  GroupBuy:
    model: github.com/larder/larder/internal/groups.Offer
    fields: { id: { fieldName: NodeID }, price: { resolver: true } }
  Group:
    model: github.com/larder/larder/internal/groups.Group
    fields: *node
  GroupStatus: { model: github.com/larder/larder/internal/groups.Status }
  CreateGroupBuyInput: { model: github.com/larder/larder/internal/groups.Terms }
  JoinGroupInput: { model: github.com/larder/larder/internal/reservations.Joining }
  Share: { model: github.com/larder/larder/internal/shares.Share }
  ShareTarget: { model: github.com/larder/larder/graph/model.ShareTarget }
