CREATE TABLE `ledgers` (
  `id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `last_reservation` integer NOT NULL,
  `last_group` integer NOT NULL,
  `last_change` integer NOT NULL
);

CREATE TABLE `reservations` (
  `id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `buyer_id` integer NOT NULL,
  `status` text NOT NULL,
  `lines` json NOT NULL,
  `group_id` integer NOT NULL,
  `from_cart` bool NOT NULL,
  `extended` bool NOT NULL,
  `key_hash` text NOT NULL,
  `input_hash` text NOT NULL,
  `last_change` integer NOT NULL,
  `created_at` integer NOT NULL,
  `updated_at` integer NOT NULL,
  `expires_at` integer NOT NULL
);
CREATE UNIQUE INDEX `reservation_key_hash` ON `reservations` (`key_hash`);
CREATE INDEX `reservation_buyer_id_created_at` ON `reservations` (`buyer_id`, `created_at`);
CREATE INDEX `reservation_buyer_id_status_expires_at` ON `reservations` (`buyer_id`, `status`, `expires_at`);
CREATE INDEX `reservation_status_expires_at` ON `reservations` (`status`, `expires_at`);
CREATE INDEX `reservation_last_change` ON `reservations` (`last_change`);

CREATE TABLE `announcements` (
  `id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `changes` json NOT NULL,
  `created_at` integer NOT NULL
);

CREATE TABLE `group_buys` (
  `id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `sku_id` integer NOT NULL,
  `price` integer NOT NULL,
  `seats` integer NOT NULL,
  `group_seconds` integer NOT NULL,
  `ended` bool NOT NULL,
  `starts_at` integer NOT NULL,
  `ends_at` integer NOT NULL
);
CREATE INDEX `groupbuy_sku_id` ON `group_buys` (`sku_id`);

CREATE TABLE `groups` (
  `id` integer NOT NULL PRIMARY KEY AUTOINCREMENT,
  `group_buy_id` integer NOT NULL,
  `status` text NOT NULL,
  `seats` json NOT NULL,
  `free_seats` integer NOT NULL,
  `expires_at` integer NOT NULL
);
CREATE INDEX `group_group_buy_id_status_free_seats` ON `groups` (`group_buy_id`, `status`, `free_seats`);
CREATE INDEX `group_status_expires_at` ON `groups` (`status`, `expires_at`);

CREATE TABLE `shares` (
  `code` text NOT NULL,
  `account_id` integer NOT NULL,
  `target` text NOT NULL,
  PRIMARY KEY (`code`)
);
CREATE UNIQUE INDEX `share_account_id_target` ON `shares` (`account_id`, `target`);

INSERT INTO `ledgers` (`id`, `last_reservation`, `last_group`, `last_change`) VALUES (1, 0, 0, 0);
