"""The Cycle-GAN between spring-summer and autumn-winter: training, translation and filtering."""
