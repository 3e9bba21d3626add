from django.urls import path

from reviews.intake.views import filing, mail, mailboxes, upload

urlpatterns = [
    path("upload/", upload.upload, name="upload"),
    path("invoices/<int:pk>/set-aside/", filing.set_aside, name="set_aside"),
    path("invoices/<int:pk>/restore/", filing.restore, name="restore"),
    path("invoices/<int:pk>/split/", filing.split, name="split"),
    path("mail/", mail.mails, name="mails"),
    path("mail/<int:pk>/", mail.mail, name="mail"),
    path("mail/<int:pk>/file/", mail.mail_file, name="mail_file"),
    path("mail/<int:pk>/take/", mail.take_text, name="take_text"),
    path("mail/<int:pk>/finish/", mail.finish, name="finish_mail"),
    path("mail/parts/<int:pk>/", mail.mail_part, name="mail_part"),
    path("mail/parts/<int:pk>/take/", mail.take_part, name="take_part"),
    path("settings/mailboxes/", mailboxes.mailboxes, name="mailboxes"),
    path("settings/mailboxes/new/", mailboxes.mailbox, name="add_mailbox"),
    path("settings/mailboxes/consent/", mailboxes.consent, name="mailbox_consent"),
    path("settings/mailboxes/<int:pk>/", mailboxes.mailbox, name="mailbox"),
    path("settings/mailboxes/<int:pk>/test/", mailboxes.check, name="test_mailbox"),
    path("settings/mailboxes/<int:pk>/sign-in/", mailboxes.sign_in, name="mailbox_sign_in"),
]
