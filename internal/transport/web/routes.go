package web

import "slices"

// routes is the whole route table. Each page lists its own part.
func routes() []route {
	return slices.Concat(
		signInRoutes,
		signInMethodRoutes,
		recoveryRoutes,
		signInSettingsRoutes,
		settingsRoutes,
		consentRoutes,
		publicRoutes,
		eventRoutes,
		queueRoutes,
		questionRoutes,
		agentRoutes,
		outsideRoutes,
		peopleRoutes,
		reachRoutes,
		activityRoutes,
		decisionRoutes,
		taskRoutes,
		notificationRoutes,
		threadListRoutes,
		searchRoutes,
		threadRoutes,
		composerRoutes,
		attentionRoutes,
		recipientRoutes,
		attachmentRoutes,
		uploadRoutes,
		adminRoutes,
		serverRoutes,
		dataRoutes,
		projectRoutes,
		memberRoutes,
		seatRoutes,
		projectAccessRoutes,
		projectSettingsRoutes,
		teamRoutes,
		checklistRoutes,
	)
}
