from django.urls import path

from reviews.reviewing.views import review

urlpatterns = [
    path("review/", review.review_next, name="review_next"),
    path("review/<int:pk>/", review.review, name="review"),
    path("review/<int:pk>/check/", review.check, name="review_check"),
    path("review/<int:pk>/reject/", review.reject_dialog, name="reject"),
    path("review/<int:after>/next/", review.review_next, name="review_after"),
]
