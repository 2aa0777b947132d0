ALTER TABLE `skus` ADD COLUMN `was_on_sale` bool NOT NULL DEFAULT (false);
ALTER TABLE `skus` ADD COLUMN `purchase_limit` integer NOT NULL DEFAULT (0);

-- Earlier releases kept no history of on_sale, so a product that is off sale and has been updated counts as once on sale.
UPDATE `skus` SET `was_on_sale` = true
  WHERE `on_sale` OR `version` > 1 OR `id` IN (SELECT `sku_id` FROM `stocks` WHERE `reserved` > 0 OR `sold` > 0);

-- For writers that omit the column. In SQLite a default cannot refer to another column.
CREATE TRIGGER `skus_inserted_on_sale` AFTER INSERT ON `skus` WHEN NEW.`on_sale` AND NOT NEW.`was_on_sale`
  BEGIN UPDATE `skus` SET `was_on_sale` = true WHERE `id` = NEW.`id`; END;
CREATE TRIGGER `skus_updated_on_sale` AFTER UPDATE OF `on_sale` ON `skus` WHEN NEW.`on_sale` AND NOT NEW.`was_on_sale`
  BEGIN UPDATE `skus` SET `was_on_sale` = true WHERE `id` = NEW.`id`; END;
