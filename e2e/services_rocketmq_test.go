package e2e

import (
	"context"
	"crypto/rand"
	"strings"
	"testing"

	rocketmqclient "github.com/apache/rocketmq-client-go/v2"
	"github.com/apache/rocketmq-client-go/v2/consumer"
	"github.com/apache/rocketmq-client-go/v2/primitive"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/testkit"
	"github.com/larder/larder/internal/testserver"
	"github.com/larder/larder/worker/rocketmq"
)

func TestRocketMQWithACL(t *testing.T) {
	if raceDetector {
		t.Skip("RocketMQ's client library has races")
	}
	t.Parallel()
	broker := testserver.StartRocketMQWithACL(t, "../scripts/services")
	commands := strings.NewReplacer("\\\n", "", "DefaultCluster", "larder").Replace(readServicesExample(t, "mqadmin"))
	for command := range strings.Lines(commands) {
		broker.RunAdmin(t, strings.Fields(command)[1:]...)
	}
	anonymous := bareSite(t).with("LARDER_ROCKETMQ=" + broker.NameServer)
	s := anonymous.with("LARDER_ROCKETMQ_ACCESS_KEY=larder", "LARDER_ROCKETMQ_SECRET_KEY="+servicePassword)

	requireDoctorProblem(anonymous, "denies access.*LARDER_ROCKETMQ_ACCESS_KEY")
	requireDoctorProblem(s.with("LARDER_ROCKETMQ_SECRET_KEY=wrong-"+servicePassword), "denies access")
	requireDoctorProblem(s.with("LARDER_ROCKETMQ_TOPIC=other"), "may not publish to other")
	requireDoctorProblem(s.with("LARDER_ROCKETMQ_TOPIC=other"), "may not consume from other")
	assert.Contains(t, s.with("LARDER_ROCKETMQ_SECRET_KEY=").larder("serve").fails(), "must be set together")
	for range 2 {
		assert.Contains(t, s.larder("doctor").succeeds(), "larder-changes does not exist yet")
	}

	_, ops := checkShopWorks(s)
	ops.awaitSample(`larder_broker_up 1`)
	ops.awaitSample(`larder_broker_lag_messages 0`)
	database := s.engines.Database(t)
	until(t, "the reservation's message is published", func() bool { return database.Write.Announcement.Query().CountX(t.Context()) == 0 })
	assert.Contains(t, s.larder("doctor").succeeds(), "larder-changes-reservations exists")
}

func TestConsumerWithDefaultSettingsStartsBeforeTheFirstReservation(t *testing.T) {
	if raceDetector {
		t.Skip("RocketMQ's client library has races")
	}
	t.Parallel()
	nameServer, prefix := testkit.Service(t, "LARDER_TEST_ROCKETMQ"), "e2e-"+rand.Text()
	s := bareSite(t).with("LARDER_ROCKETMQ="+nameServer, "LARDER_ROCKETMQ_TOPIC="+prefix)
	admin, name := s.admin(s.serve()), prefix+"-reservations"
	topic, err := rocketmq.New(rocketmq.Options{NameServers: []string{nameServer}, Topic: name})
	require.NoError(t, err)
	until(t, "the worker has created the topic", func() bool { return topic.Exists(t.Context(), patience) })

	orderSystem, err := rocketmqclient.NewPushConsumer(
		consumer.WithNameServer([]string{nameServer}), consumer.WithGroupName(prefix+"-orders"), consumer.WithInstance(prefix))
	require.NoError(t, err)
	var received output
	require.NoError(t, orderSystem.Subscribe(name, consumer.MessageSelector{}, func(_ context.Context, messages ...*primitive.MessageExt) (consumer.ConsumeResult, error) {
		for _, message := range messages {
			_, _ = received.Write(message.Body)
		}
		return consumer.ConsumeSuccess, nil
	}))
	require.NoError(t, orderSystem.Start())
	defer func() { assert.NoError(t, orderSystem.Shutdown()) }()

	admin.hold(admin.product("TEA", 5, nil), 1)
	until(t, "the first change arrives", func() bool { return strings.Contains(received.String(), `"previousStatus":null`) })
}
