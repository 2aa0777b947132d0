CREATE TABLE `accounts` (
  `id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `handle` text NOT NULL,
  `handle_key` text NOT NULL,
  `name` text NOT NULL,
  `bio` text NOT NULL,
  `avatar_url` text NOT NULL,
  `password_hash` text NOT NULL,
  `is_admin` bool NOT NULL,
  `deleted` bool NOT NULL,
  `created_at` integer NOT NULL
);
CREATE UNIQUE INDEX `accounts_handle_key_key` ON `accounts` (`handle_key`);

CREATE TABLE `carts` (
  `account_id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `lines` json NOT NULL
);

CREATE TABLE `checkpoints` (
  `id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `list` text NOT NULL,
  `item_at` integer NOT NULL,
  `item_id` integer NOT NULL,
  `older` integer NOT NULL
);
CREATE INDEX `checkpoint_list_item_at_item_id` ON `checkpoints` (`list`, `item_at`, `item_id`);
CREATE INDEX `checkpoint_list_older` ON `checkpoints` (`list`, `older`);

CREATE TABLE `cookbooks` (
  `id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `author_id` integer NOT NULL,
  `title` text NOT NULL,
  `summary` text NOT NULL,
  `category` text NOT NULL,
  `category_key` text NOT NULL,
  `cover_url` text NOT NULL,
  `video_url` text NOT NULL,
  `image_urls` json NOT NULL,
  `foods` json NOT NULL,
  `steps` json NOT NULL,
  `tag_keys` json NOT NULL,
  `pinned` bool NOT NULL,
  `sku_ids` json NOT NULL,
  `version` integer NOT NULL,
  `created_at` integer NOT NULL,
  `updated_at` integer NOT NULL
);
CREATE INDEX `cookbook_created_at` ON `cookbooks` (`created_at`);
CREATE INDEX `cookbook_author_id_created_at` ON `cookbooks` (`author_id`, `created_at`);
CREATE INDEX `cookbook_category_key_created_at` ON `cookbooks` (`category_key`, `created_at`);
CREATE INDEX `cookbook_title_author_id_created_at` ON `cookbooks` (`title`, `author_id`, `created_at`);

CREATE TABLE `lists` (
  `name` text NOT NULL,
  `kind` text NOT NULL,
  `label` text NOT NULL,
  `size` integer NOT NULL,
  `version` integer NOT NULL,
  `newest_at` integer NOT NULL,
  `newest_id` integer NOT NULL,
  PRIMARY KEY (`name`)
);
CREATE INDEX `list_kind_size` ON `lists` (`kind`, `size`);

CREATE TABLE `listings` (
  `id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `list` text NOT NULL,
  `sku_id` integer NOT NULL,
  `created_at` integer NOT NULL
);
CREATE UNIQUE INDEX `listing_list_created_at_sku_id` ON `listings` (`list`, `created_at`, `sku_id`);
CREATE INDEX `listing_sku_id` ON `listings` (`sku_id`);

CREATE TABLE `outbox` (
  `id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `cache_keys` json NOT NULL,
  `subject` text NOT NULL,
  `batch` integer NOT NULL,
  `trace` text NOT NULL DEFAULT (''),
  `created_at` integer NOT NULL
);
CREATE INDEX `outbox_batch` ON `outbox` (`batch`);

CREATE TABLE `write_batches` (
  `id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `previous` integer NOT NULL,
  `cache_keys` json NOT NULL
);
CREATE UNIQUE INDEX `batch_previous` ON `write_batches` (`previous`);

CREATE TABLE `receipts` (
  `key_hash` text NOT NULL,
  `input_hash` text NOT NULL,
  `result` text NOT NULL,
  `created_at` integer NOT NULL,
  PRIMARY KEY (`key_hash`)
);
CREATE INDEX `receipt_created_at` ON `receipts` (`created_at`);

CREATE TABLE `settings` (
  `name` text NOT NULL,
  `content` text NOT NULL,
  PRIMARY KEY (`name`)
);

CREATE TABLE `skus` (
  `id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `code` text NOT NULL,
  `code_key` text NOT NULL,
  `title` text NOT NULL,
  `description` text NOT NULL,
  `image_urls` json NOT NULL,
  `video_url` text NOT NULL,
  `tags` json NOT NULL,
  `price` integer NOT NULL,
  `promotion_buy` integer NOT NULL,
  `promotion_free` integer NOT NULL,
  `on_sale` bool NOT NULL,
  `version` integer NOT NULL,
  `created_at` integer NOT NULL
);
CREATE UNIQUE INDEX `skus_code_key_key` ON `skus` (`code_key`);

CREATE TABLE `stocks` (
  `sku_id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `available` integer NOT NULL,
  `reserved` integer NOT NULL,
  `sold` integer NOT NULL
);

CREATE TABLE `tokens` (
  `hash` text NOT NULL,
  `account_id` integer NOT NULL,
  `used_at` integer NOT NULL,
  PRIMARY KEY (`hash`)
);
CREATE INDEX `token_account_id` ON `tokens` (`account_id`);
CREATE INDEX `token_used_at` ON `tokens` (`used_at`);
