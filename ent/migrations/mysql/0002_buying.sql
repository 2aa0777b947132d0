CREATE TABLE IF NOT EXISTS `ledgers` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `last_reservation` bigint NOT NULL,
  `last_group` bigint NOT NULL,
  `last_change` bigint NOT NULL,
  PRIMARY KEY (`id`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `reservations` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `buyer_id` bigint NOT NULL,
  `status` varchar(16) NOT NULL,
  `lines` json NOT NULL,
  `group_id` bigint NOT NULL,
  `from_cart` bool NOT NULL,
  `extended` bool NOT NULL,
  `key_hash` varchar(32) NOT NULL,
  `input_hash` varchar(32) NOT NULL,
  `last_change` bigint NOT NULL,
  `created_at` bigint NOT NULL,
  `updated_at` bigint NOT NULL,
  `expires_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  UNIQUE INDEX `reservation_key_hash` (`key_hash`),
  INDEX `reservation_buyer_id_created_at` (`buyer_id`, `created_at`),
  INDEX `reservation_buyer_id_status_expires_at` (`buyer_id`, `status`, `expires_at`),
  INDEX `reservation_status_expires_at` (`status`, `expires_at`),
  INDEX `reservation_last_change` (`last_change`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `announcements` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `changes` json NOT NULL,
  `created_at` bigint NOT NULL,
  PRIMARY KEY (`id`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `group_buys` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `sku_id` bigint NOT NULL,
  `price` bigint NOT NULL,
  `seats` bigint NOT NULL,
  `group_seconds` bigint NOT NULL,
  `ended` bool NOT NULL,
  `starts_at` bigint NOT NULL,
  `ends_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  INDEX `groupbuy_sku_id` (`sku_id`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `groups` (
  `id` bigint NOT NULL AUTO_INCREMENT,
  `group_buy_id` bigint NOT NULL,
  `status` varchar(16) NOT NULL,
  `seats` json NOT NULL,
  `free_seats` bigint NOT NULL,
  `expires_at` bigint NOT NULL,
  PRIMARY KEY (`id`),
  INDEX `group_group_buy_id_status_free_seats` (`group_buy_id`, `status`, `free_seats`),
  INDEX `group_status_expires_at` (`status`, `expires_at`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE IF NOT EXISTS `shares` (
  `code` varchar(16) NOT NULL,
  `account_id` bigint NOT NULL,
  `target` varchar(64) NOT NULL,
  PRIMARY KEY (`code`),
  UNIQUE INDEX `share_account_id_target` (`account_id`, `target`)
) CHARSET utf8mb4 COLLATE utf8mb4_bin;

INSERT IGNORE INTO `ledgers` (`id`, `last_reservation`, `last_group`, `last_change`) VALUES (1, 0, 0, 0);
