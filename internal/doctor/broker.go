package doctor

import (
	"slices"

	"github.com/larder/larder/internal/inspect"
	"github.com/larder/larder/worker/rocketmq"
)

const brokerACLAdvice = "Set LARDER_ROCKETMQ_ACCESS_KEY and LARDER_ROCKETMQ_SECRET_KEY to a user that has Create, Get, Pub and Sub on Larder's topics and group."

// AddBrokerPermission adds a problem if the broker's ACL refused an action, such as "publish to larder-changes".
func (s *Section) AddBrokerPermission(action string, err error) {
	if err != nil {
		s.Fail("the user may not %s: %s", action, err).Advise("%s", brokerACLAdvice)
	}
}

// AddReservationsTopic adds the finding on the topic that the order system consumes.
func (s *Section) AddReservationsTopic(topic string, exists bool) {
	if exists {
		s.OK("the topic %s exists", topic)
	} else {
		s.Warn("the topic %s does not exist yet", topic).Advise("Start a worker, which creates it, before the order system's consumer.")
	}
}

// Broker adds the findings on RocketMQ. A server that is down is a problem only if no other can stand in.
func (s *Section) Broker(topic string, status rocketmq.Status) {
	s.brokerServers("name server", status.NameServers, "Start it and a broker, or correct LARDER_ROCKETMQ.")
	s.brokerServers("broker", status.Brokers, "Start it, or set its brokerIP1 to an address that this machine can reach.")
	switch {
	case status.Err() != nil:
	case !status.Exists:
		s.Warn("the topic %s does not exist yet", topic).Advise("Start a worker, which creates it.")
	case status.Lag > inspect.BrokerPatience:
		s.Warn("the workers are %d messages behind on the topic %s", status.Lag, topic).Advise("Start a worker, or one more.")
	default:
		s.OK("the topic %s exists, and the workers are %d messages behind", topic, status.Lag)
	}
}

func (s *Section) brokerServers(kind string, servers []rocketmq.Server, advice string) {
	report := s.Fail
	if slices.ContainsFunc(servers, func(server rocketmq.Server) bool { return server.Err == nil }) {
		report = s.Warn
	}
	for _, server := range servers {
		switch {
		case rocketmq.IsAccessDenied(server.Err):
			s.Fail("%s %s denies access: %s", kind, server.Addr, server.Err).Advise("%s", brokerACLAdvice)
		case server.Err != nil:
			report("%s %s is of no use: %s", kind, server.Addr, server.Err).Advise("%s", advice)
		case server.Version != "":
			s.OK("%s %s runs RocketMQ %s", kind, server.Addr, server.Version)
		default:
			s.OK("%s %s answers", kind, server.Addr)
		}
	}
}
