package rocketmq

import (
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/rocketmq-client-go/v2/primitive"
)

// signFields returns the fields of a request that has no body, with the access key and the signature that the ACL requires.
func signFields(fields map[string]string, credentials primitive.Credentials) map[string]string {
	if credentials.IsEmpty() {
		return fields
	}
	signed := map[string]string{"AccessKey": credentials.AccessKey}
	maps.Copy(signed, fields)
	mac := hmac.New(sha1.New, []byte(credentials.SecretKey))
	for _, name := range slices.Sorted(maps.Keys(signed)) {
		mac.Write([]byte(signed[name]))
	}
	signed["Signature"] = base64.StdEncoding.EncodeToString(mac.Sum(nil))
	return signed
}

// IsAccessDenied reports whether a broker's ACL caused err.
func IsAccessDenied(err error) bool {
	refused, ok := errors.AsType[*refusal](err)
	return ok && (refused.code == noPermission || strings.Contains(refused.remark, "AclException")) // ACL 1.0 has no code of its own.
}

// CheckPublishPermission returns an error if the ACL of one of the brokers forbids publishing. It stores no message.
func (t *Topic) CheckPublishPermission(ctx context.Context, brokers []string, timeout time.Duration) error {
	return t.checkPermission(ctx, brokers, timeout, sendMessage, map[string]string{"producerGroup": t.producerGroup()})
}

// CheckConsumePermission returns an error if the ACL of one of the brokers forbids consuming. It creates no group.
func (t *Topic) CheckConsumePermission(ctx context.Context, brokers []string, timeout time.Duration) error {
	return t.checkPermission(ctx, brokers, timeout, pullMessages, map[string]string{"consumerGroup": t.group()})
}

// checkPermission sends a request with no body and an invalid queue id. A broker applies its ACL before it rejects those.
func (t *Topic) checkPermission(ctx context.Context, brokers []string, timeout time.Duration, code int, fields map[string]string) error {
	fields["topic"], fields["queueId"] = t.name, "permission-check"
	for _, server := range t.askEach(ctx, brokers, timeout, func(ctx context.Context, broker *conn, _ *Server) error {
		return broker.call(ctx, code, fields, nil)
	}) {
		if IsAccessDenied(server.Err) {
			return fmt.Errorf("broker %s: %w", server.Addr, server.Err)
		}
	}
	return nil
}
