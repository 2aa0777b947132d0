CREATE TABLE IF NOT EXISTS `accounts` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `handle` varchar(255) NOT NULL,
  `handle_key` varchar(255) NOT NULL,
  `name` varchar(255) NOT NULL,
  `bio` longtext NOT NULL,
  `avatar_url` longtext NOT NULL,
  `password_hash` varchar(255) NOT NULL,
  `is_admin` bool NOT NULL,
  `deleted` bool NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE INDEX `handle_key` (`handle_key`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `carts` (
  `account_id` bigint NOT NULL AUTO_INCREMENT,
  `lines` json NOT NULL,
  PRIMARY KEY (`account_id`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `checkpoints` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `list` varchar(255) NOT NULL,
  `item_at` bigint NOT NULL,
  `item_id` bigint NOT NULL,
  `older` bigint NOT NULL,
  PRIMARY KEY (`id`),
  INDEX `checkpoint_list_item_at_item_id` (`list`, `item_at`, `item_id`),
  INDEX `checkpoint_list_older` (`list`, `older`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `cookbooks` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `author_id` bigint NOT NULL,
  `title` varchar(255) NOT NULL,
  `summary` longtext NOT NULL,
  `category` varchar(255) NOT NULL,
  `category_key` varchar(255) NOT NULL,
  `cover_url` longtext NOT NULL,
  `video_url` longtext NOT NULL,
  `image_urls` json NOT NULL,
  `foods` json NOT NULL,
  `steps` json NOT NULL,
  `tag_keys` json NOT NULL,
  `pinned` bool NOT NULL,
  `sku_ids` json NOT NULL,
  `version` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  `updated_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  INDEX `cookbook_created_at` (`created_at`),
  INDEX `cookbook_author_id_created_at` (`author_id`, `created_at`),
  INDEX `cookbook_category_key_created_at` (`category_key`, `created_at`),
  INDEX `cookbook_title_author_id_created_at` (`title`, `author_id`, `created_at`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `lists` (
  `name` varchar(255) NOT NULL,
  `kind` varchar(32) NOT NULL,
  `label` varchar(255) NOT NULL,
  `size` bigint NOT NULL,
  `version` bigint NOT NULL,
  `newest_at` bigint NOT NULL,
  `newest_id` bigint NOT NULL,
  PRIMARY KEY (`name`),
  INDEX `list_kind_size` (`kind`, `size`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `listings` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `list` varchar(255) NOT NULL,
  `sku_id` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE INDEX `listing_list_created_at_sku_id` (`list`, `created_at`, `sku_id`),
  INDEX `listing_sku_id` (`sku_id`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `outbox` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `cache_keys` json NOT NULL,
  `subject` varchar(64) NOT NULL,
  `batch` bigint NOT NULL,
  `trace` varchar(64) NOT NULL DEFAULT '',
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  INDEX `outbox_batch` (`batch`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `write_batches` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `previous` bigint NOT NULL,
  `cache_keys` json NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE INDEX `batch_previous` (`previous`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `receipts` (
  `key_hash` varchar(64) NOT NULL,
  `input_hash` varchar(64) NOT NULL,
  `result` longtext NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`key_hash`),
  INDEX `receipt_created_at` (`created_at`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `settings` (
  `name` varchar(64) NOT NULL,
  `content` varchar(255) NOT NULL,
  PRIMARY KEY (`name`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `skus` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `code` varchar(255) NOT NULL,
  `code_key` varchar(255) NOT NULL,
  `title` varchar(255) NOT NULL,
  `description` longtext NOT NULL,
  `image_urls` json NOT NULL,
  `video_url` longtext NOT NULL,
  `tags` json NOT NULL,
  `price` bigint NOT NULL,
  `promotion_buy` bigint NOT NULL,
  `promotion_free` bigint NOT NULL,
  `on_sale` bool NOT NULL,
  `version` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE INDEX `code_key` (`code_key`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `stocks` (
  `sku_id` bigint NOT NULL AUTO_INCREMENT,
  `available` bigint NOT NULL,
  `reserved` bigint NOT NULL,
  `sold` bigint NOT NULL,
  PRIMARY KEY (`sku_id`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `tokens` (
  `hash` varchar(64) NOT NULL,
  `account_id` bigint NOT NULL,
  `used_at` bigint NOT NULL,
  PRIMARY KEY (`hash`),
  INDEX `token_account_id` (`account_id`),
  INDEX `token_used_at` (`used_at`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;
